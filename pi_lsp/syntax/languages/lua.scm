; exported: ^(?!local\s).*(?:function\s|[.\[])

(function_declaration name: (method_index_expression) @method) @definition
(function_declaration name: (_) @function) @definition
(assignment_statement
  (variable_list . name: (bracket_index_expression table: (_) @container field: (string) @function))
  (expression_list . value: (function_definition))) @definition
(assignment_statement
  (variable_list . name: [(identifier) (dot_index_expression)] @function)
  (expression_list . value: (function_definition))) @definition
(field name: (identifier) @function value: (function_definition)) @definition

; Variables of the module, other than those that only name an import.
(chunk
  [(assignment_statement (variable_list . name: [(identifier) (dot_index_expression)] @variable))
   (variable_declaration (assignment_statement (variable_list . name: (identifier) @variable)))]
  @definition
  (#not-match? @definition "^[^=]*=\\s*require\\b"))

(chunk (return_statement (expression_list (table_constructor (field name: (identifier) @export)))))

(function_call
  name: (identifier) @_function
  arguments: (arguments . (string content: (_) @import))
  (#eq? @_function "require"))
(function_call
  arguments: (arguments . (identifier) @_function . (string content: (_) @import))
  (#eq? @_function "require"))
