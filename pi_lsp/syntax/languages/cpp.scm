(class_specifier name: (_) @class body: (_)) @definition
(namespace_definition name: (_) @module) @definition
(alias_declaration name: (_) @type) @definition
(concept_definition name: (_) @type) @definition
(field_declaration
  declarator: [(function_declarator)
               (pointer_declarator (function_declarator))
               (reference_declarator (function_declarator))] @declaration) @definition
(template_declaration (declaration declarator: (_) @variable) @definition)

[(template_parameter_list) (attribute_declaration)] @decorator

(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
