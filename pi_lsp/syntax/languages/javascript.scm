(field_definition property: (_) @method value: [(arrow_function) (function_expression)]) @definition
(field_definition property: (property_identifier) @property) @definition

(class_heritage [(identifier) (member_expression)] @base)
