; What JavaScript and TypeScript share.

(function_declaration name: (_) @function) @definition
(generator_function_declaration name: (_) @function) @definition
(arguments (function_expression name: (_) @function) @definition)
(return_statement (function_expression name: (_) @function) @definition)
(class_declaration name: (_) @class) @definition
(method_definition name: [(property_identifier) (private_property_identifier)] @method) @definition
(variable_declarator
  name: (identifier) @function
  value: [(arrow_function) (function_expression) (generator_function)]) @definition
(variable_declarator name: (identifier) @class value: (class)) @definition
(pair key: (property_identifier) @method value: [(arrow_function) (function_expression)]) @definition
(assignment_expression
  left: (member_expression property: (_) @_name) @function
  right: [(arrow_function) (function_expression) (generator_function)]
  (#not-eq? @_name "exports")) @definition
(assignment_expression
  left: (member_expression property: (_) @_name)
  right: [(function_expression name: (_) @function @export) (class name: (_) @class @export)]
  (#eq? @_name "exports")) @definition

; Variables of the module, other than those that only name an import.
(program
  [(lexical_declaration (variable_declarator name: (identifier) @variable) @definition)
   (variable_declaration (variable_declarator name: (identifier) @variable) @definition)]
  (#not-match? @definition "^[\\w$]+\\s*=\\s*require\\("))
(export_statement
  declaration: (_ (variable_declarator name: (identifier) @variable @export) @definition))
(export_statement
  declaration: (_
    (variable_declarator
      name: (object_pattern (shorthand_property_identifier_pattern) @variable @export)) @definition))

(export_statement declaration: (_ name: (_) @export))
(export_statement value: (identifier) @export)
(export_specifier name: (_) @export !alias)
(export_specifier alias: (_) @export)
(namespace_export (identifier) @export)
(assignment_expression
  left: (member_expression object: (_) @_object property: (_) @export)
  (#any-of? @_object "exports" "module.exports"))
(assignment_expression
  left: (member_expression) @_target
  right: [(identifier) @export
          (object
            [(shorthand_property_identifier) @export
             (pair key: (_) @export)
             (method_definition name: (_) @export)])]
  (#eq? @_target "module.exports"))

(import_statement source: (string) @import)
(export_statement source: (string) @import)
(call_expression function: (import) arguments: (arguments . (string) @import))
(call_expression
  function: (identifier) @_function
  arguments: (arguments . (string) @import .)
  (#eq? @_function "require"))

(decorator) @decorator
