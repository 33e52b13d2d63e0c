; exported: (?:^|[\s.])[^\W_]\w*$

(class_definition name: (_) @class) @definition
(mixin_declaration (identifier) @trait) @definition
(enum_declaration name: (_) @enum) @definition
(enum_constant name: (_) @constant) @definition
(extension_declaration name: (_) @class) @definition
(extension_declaration !name class: (type_identifier) @scope) @definition
(extension_type_declaration name: (_) @class) @definition
(type_alias (type_identifier) @type . ["=" (type_parameters) (formal_parameter_list)]) @definition

; A function's body follows its signature, and is no part of it.
(program
  [(function_signature name: (_) @function)
   (getter_signature name: (_) @function)
   (setter_signature name: (_) @function)] @definition
  . (function_body) @body)
((method_signature
   [(function_signature name: (_) @method)
    (getter_signature name: (_) @method)
    (setter_signature name: (_) @method)
    (operator_signature (binary_operator) @method)
    (constructor_signature (identifier) @method . (formal_parameter_list))
    (factory_constructor_signature (identifier) @method . (formal_parameter_list))]) @definition
  . (function_body) @body)
(lambda_expression (function_signature name: (_) @function)) @definition
(program (function_signature name: (_) @declaration) @definition)
(declaration
  [(function_signature name: (_) @method)
   (getter_signature name: (_) @method)
   (setter_signature name: (_) @method)
   (constructor_signature (identifier) @method . (formal_parameter_list))
   (constant_constructor_signature (identifier) @method . (formal_parameter_list))
   (redirecting_factory_constructor_signature (identifier) @method . (formal_parameter_list))]) @definition

(declaration
  [(initialized_identifier_list (_ . (identifier) @variable))
   (static_final_declaration_list (_ . (identifier) @constant))]) @definition
(program
  [(initialized_identifier_list (_ . (identifier) @variable) @definition)
   (static_final_declaration_list (_ . (identifier) @constant) @definition)])

(annotation) @decorator

(configurable_uri (uri) @import)
(part_directive (uri) @import)

(superclass (type_identifier) @base)
(mixins (type_identifier) @base)
(interfaces (type_identifier) @base)
