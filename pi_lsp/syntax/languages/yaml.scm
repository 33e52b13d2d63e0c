; options: indented

(block_mapping_pair key: (_) @key (#not-eq? @key "<<")) @definition
[(block_sequence) (flow_sequence)] @data
