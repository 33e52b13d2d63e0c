; exported: ^(?!.*\b(?:private|internal)\s)

(class_declaration "interface" (type_identifier) @interface) @definition
(class_declaration "enum" (type_identifier) @enum) @definition
(class_declaration (type_identifier) @class) @definition
(object_declaration (type_identifier) @class) @definition
(type_alias (type_identifier) @type) @definition
(function_declaration (simple_identifier) @function (function_body)? @body) @definition
(enum_entry (simple_identifier) @constant) @definition
(source_file (property_declaration (variable_declaration (simple_identifier) @variable)) @definition)
(class_body (property_declaration (variable_declaration (simple_identifier) @variable)) @definition)

(import_header (identifier) @import)

(annotation) @decorator

(delegation_specifier) @base
