(abstract_class_declaration name: (_) @class) @definition
(interface_declaration name: (_) @interface) @definition
(type_alias_declaration name: (_) @type) @definition
(enum_declaration name: (_) @enum) @definition
(internal_module name: (_) @module) @definition
(function_signature name: (_) @declaration) @definition
(abstract_method_signature name: (property_identifier) @method) @definition
(interface_body (method_signature name: (property_identifier) @method) @definition)
(interface_body (property_signature name: (property_identifier) @property) @definition)
(public_field_definition name: (_) @method value: [(arrow_function) (function_expression)]) @definition
(public_field_definition name: (property_identifier) @property) @definition
(ambient_declaration (_ (variable_declarator name: (identifier) @variable) @definition))

(export_statement (ambient_declaration (_ name: (_) @export)))
(export_statement (ambient_declaration (_ (variable_declarator name: (identifier) @export))))
(export_statement "=" (identifier) @export)

(import_require_clause source: (string) @import)

(extends_clause value: [(identifier) (member_expression)] @base)
(implements_clause (_) @base)
(extends_type_clause (_) @base)
