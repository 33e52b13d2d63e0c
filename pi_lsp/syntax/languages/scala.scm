; exported: ^(?!.*\b(?:private|protected)\b)
; options: whole-names indented

(class_definition name: (_) @class) @definition
(object_definition name: (_) @class) @definition
(package_object name: (_) @module) @definition
(trait_definition name: (_) @trait) @definition
(enum_definition name: (_) @enum) @definition
(simple_enum_case name: (_) @constant) @definition
(full_enum_case name: (_) @class) @definition
(type_definition name: (_) @type) @definition
(function_definition name: (_) @function (#not-eq? @function "this")) @definition
(function_declaration name: (_) @function) @definition
(given_definition name: (_) @variable) @definition
(template_body
  [(val_definition pattern: (identifier) @variable)
   (var_definition pattern: (identifier) @variable)
   (val_declaration name: (_) @variable)
   (var_declaration name: (_) @variable)] @definition)
(compilation_unit
  [(val_definition pattern: (identifier) @variable)
   (var_definition pattern: (identifier) @variable)] @definition)

(annotation) @decorator

(import_declaration) @import

(extends_clause [(type_identifier) (stable_type_identifier) (generic_type)] @base)
