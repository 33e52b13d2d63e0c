; exported: \bpublic\b

(namespace_declaration name: (_) @module) @definition
(file_scoped_namespace_declaration name: (_) @module) @definition
(class_declaration name: (_) @class) @definition
(record_declaration name: (_) @class) @definition
(struct_declaration name: (_) @struct) @definition
(interface_declaration name: (_) @interface) @definition
(enum_declaration name: (_) @enum) @definition
(enum_member_declaration name: (_) @constant) @definition
(delegate_declaration name: (_) @type) @definition
(method_declaration name: (_) @method) @definition
(constructor_declaration name: (_) @method) @definition
(local_function_statement name: (_) @function) @definition
(property_declaration name: (_) @property) @definition
(field_declaration (variable_declaration (variable_declarator name: (_) @variable))) @definition
(event_field_declaration (variable_declaration (variable_declarator name: (_) @property))) @definition

(using_directive [(qualified_name) (identifier)] @import .)

(attribute_list) @decorator

(base_list (_) @base)
