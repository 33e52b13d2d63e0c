; exported: \bpublic\b

(class_declaration name: (_) @class) @definition
(record_declaration name: (_) @class) @definition
(interface_declaration name: (_) @interface) @definition
(annotation_type_declaration name: (_) @interface) @definition
(enum_declaration name: (_) @enum) @definition
(enum_constant name: (_) @constant) @definition
(method_declaration name: (_) @method) @definition
(constructor_declaration name: (_) @method) @definition
(annotation_type_element_declaration name: (_) @method) @definition
(field_declaration declarator: (variable_declarator name: (_) @variable)) @definition
(constant_declaration declarator: (variable_declarator name: (_) @constant)) @definition

(import_declaration) @import

[(annotation) (marker_annotation)] @decorator

(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))
