; exported: ^(?!.*\bstatic\b)

(function_definition declarator: (_) @function) @definition
(struct_specifier name: (_) @struct body: (_)) @definition
(union_specifier name: (_) @struct body: (_)) @definition
(enum_specifier name: (_) @enum body: (_)) @definition
(enumerator name: (_) @constant) @definition
(type_definition declarator: (_) @type) @definition
(preproc_function_def name: (_) @macro) @definition
(preproc_def name: (_) @macro value: (_)) @definition

; A prototype among these gets the kind "declaration".
(declaration (storage_class_specifier "extern") declarator: (_) @declaration) @definition
(translation_unit (declaration declarator: (_) @variable) @definition)
(declaration_list (declaration declarator: (_) @variable) @definition)
(preproc_ifdef (declaration declarator: (_) @variable) @definition)
(preproc_if (declaration declarator: (_) @variable) @definition)
(preproc_else (declaration declarator: (_) @variable) @definition)

(preproc_include path: [(string_literal) (system_lib_string)] @import)
