; exported: \b[A-Z]\w*$

(function_declaration name: (_) @function) @definition
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @container))
  name: (_) @method) @definition
(method_elem name: (_) @method) @definition
(type_spec name: (_) @struct type: (struct_type)) @definition
(type_spec name: (_) @interface type: (interface_type)) @definition
(type_spec name: (_) @type) @definition
(type_alias name: (_) @type) @definition
(const_spec (identifier) @constant (#not-eq? @constant "_")) @definition
(var_spec (identifier) @variable (#not-eq? @variable "_")) @definition

(import_spec path: (_) @import)

(field_declaration !name type: (_) @base)
(interface_type (type_elem . (_) @base .))
