(pair key: (_) @key) @definition
(array) @data
