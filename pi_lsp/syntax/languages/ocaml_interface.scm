; The implementation defines these again.
(type_binding name: (type_constructor) @declaration) @definition
(exception_definition (constructor_declaration . (constructor_name) @declaration)) @definition
(constructor_declaration . (constructor_name) @declaration) @definition
(field_declaration (field_name) @declaration) @definition
