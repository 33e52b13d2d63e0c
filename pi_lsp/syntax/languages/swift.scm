; exported: ^(?!.*private\s)

(class_declaration "extension" name: (_) @scope) @definition
(class_declaration "struct" name: (_) @struct) @definition
(class_declaration "enum" name: (_) @enum) @definition
(class_declaration name: (type_identifier) @class) @definition
(protocol_declaration name: (_) @interface) @definition
(typealias_declaration name: (type_identifier) @type) @definition
(function_declaration name: (simple_identifier) @function) @definition
(protocol_function_declaration name: (simple_identifier) @method) @definition
(init_declaration "init" @method) @definition
(enum_entry name: (simple_identifier) @constant) @definition
(property_declaration name: (pattern bound_identifier: (_) @variable)) @definition

(import_declaration (identifier) @import)

(attribute) @decorator

(inheritance_specifier) @base
