; What OCaml's implementations and interfaces share.
; exported: .
; options: whole-names

(type_binding name: (type_constructor) @enum body: (variant_declaration)) @definition
(type_binding name: (type_constructor) @struct body: (record_declaration)) @definition
(type_binding name: (type_constructor) @type) @definition
(variant_declaration (constructor_declaration . (constructor_name) @constant) @definition)
(field_declaration (field_name) @property) @definition
(exception_definition (constructor_declaration . (constructor_name) @type)) @definition
(external [(value_name) (parenthesized_operator)] @function) @definition
(value_specification [(value_name) (parenthesized_operator)] @declaration) @definition
(module_binding (module_name) @module) @definition
(module_type_definition (module_type_name) @interface) @definition
(class_binding (class_name) @class) @definition
(class_type_binding (class_type_name) @interface) @definition
(method_specification (method_name) @declaration) @definition

(open_module module: (module_path) @import)
