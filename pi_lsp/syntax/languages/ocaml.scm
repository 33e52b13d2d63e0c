(compilation_unit
  (value_definition
    [(let_binding pattern: [(value_name) (parenthesized_operator)] @function . (parameter))
     (let_binding pattern: (value_name) @function body: [(fun_expression) (function_expression)])]
    @definition))
(structure
  (value_definition
    [(let_binding pattern: [(value_name) (parenthesized_operator)] @function . (parameter))
     (let_binding pattern: (value_name) @function body: [(fun_expression) (function_expression)])]
    @definition))
(compilation_unit
  (value_definition (let_binding pattern: [(value_name) (parenthesized_operator)] @variable) @definition))
(structure
  (value_definition (let_binding pattern: [(value_name) (parenthesized_operator)] @variable) @definition))
(method_definition (method_name) @method) @definition
