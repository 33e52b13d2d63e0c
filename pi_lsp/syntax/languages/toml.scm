; options: indented

(table . (_) @key) @definition
(table_array_element . (_) @key) @definition
(pair . (_) @key) @definition
(array) @data
