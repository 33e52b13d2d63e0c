; exported: .

(class_declaration name: (_) @class) @definition
(interface_declaration name: (_) @interface) @definition
(trait_declaration name: (_) @trait) @definition
(enum_declaration name: (_) @enum) @definition
(enum_case name: (_) @constant) @definition
(function_definition name: (_) @function) @definition
(method_declaration name: (_) @method) @definition
(const_element . (name) @constant) @definition
(property_element (variable_name (name) @property)) @definition
(function_call_expression
  function: (name) @_function
  arguments: (arguments . (argument (_ (string_content) @constant)))
  (#eq? @_function "define")) @definition

(namespace_use_declaration (namespace_use_clause . (_) @import))
(namespace_use_declaration (namespace_name) @import)
([(require_expression) (require_once_expression) (include_expression) (include_once_expression)]
  @import)

(attribute_list) @decorator

(base_clause (_) @base)
(class_interface_clause (_) @base)
(use_declaration [(name) (qualified_name)] @base)
