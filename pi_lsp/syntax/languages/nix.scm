; exported: .
; options: local-properties

(binding attrpath: (_) @function expression: (function_expression)) @definition
(binding
  attrpath: (_) @property
  expression: (apply_expression function: (_) @_function)
  (#match? @_function "^(\\w+\\.)*mk\\w*Option\\b")) @definition
((binding attrpath: (_) @variable) @definition (#not-eq? @variable "imports"))

(binding
  attrpath: (_) @_name
  expression: [(string_expression) (indented_string_expression)] @docstring
  (#eq? @_name "description"))

(path_expression . (path_fragment) @import .)
