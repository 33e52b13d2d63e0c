(module_definition name: (_) @module) @definition
(function_definition
  (signature
    [(identifier) @function
     (call_expression . [(identifier) (field_expression) (parametrized_type_expression)] @function)
     (_ . (call_expression . [(identifier) (field_expression) (parametrized_type_expression)] @function))
     (where_expression . (_ . (call_expression . [(identifier) (field_expression)] @function)))])) @definition
(assignment .
  [(call_expression . [(identifier) (field_expression) (parametrized_type_expression)] @function)
   (typed_expression . (call_expression . [(identifier) (field_expression)] @function))
   (where_expression .
     [(call_expression . [(identifier) (field_expression) (parametrized_type_expression)] @function)
      (typed_expression . (call_expression . [(identifier) (field_expression)] @function))])]) @definition
(macro_definition (signature (call_expression . (identifier) @macro))) @definition

(struct_definition
  (type_head
    [(identifier) @struct
     (_ . (identifier) @struct)
     (binary_expression . (parametrized_type_expression . (identifier) @struct))])) @definition
(abstract_definition
  (type_head
    [(identifier) @interface
     (_ . (identifier) @interface)
     (binary_expression . (parametrized_type_expression . (identifier) @interface))])) @definition
(primitive_definition (type_head [(identifier) @type (_ . (identifier) @type)])) @definition
(struct_definition (block (typed_expression . (identifier) @property) @definition))
(macrocall_expression
  (macro_identifier) @_macro
  (macro_argument_list . [(identifier) @enum (typed_expression . (identifier) @enum)])
  (#eq? @_macro "@enum")) @definition

(const_statement (assignment . [(identifier) @constant (_ . (identifier) @constant)])) @definition
(source_file (assignment . (identifier) @variable) @definition)
(module_definition (block (assignment . (identifier) @variable) @definition))

(source_file (string_literal) @doc)
(module_definition (block (string_literal) @doc))

(export_statement (_) @export)

(call_expression
  . (identifier) @_function
  (argument_list . (string_literal . (content) @import .) .)
  (#eq? @_function "include"))

(type_head (binary_expression (operator) . (_) @base))
