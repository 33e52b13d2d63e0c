; exported: ^pub\b

(function_item name: (_) @function) @definition
(function_signature_item name: (_) @function) @definition
(struct_item name: (_) @struct) @definition
(union_item name: (_) @struct) @definition
(enum_item name: (_) @enum) @definition
(enum_variant name: (_) @constant) @definition
(trait_item name: (_) @trait) @definition
(type_item name: (_) @type) @definition
(associated_type name: (_) @type) @definition
(const_item name: (_) @constant) @definition
(static_item name: (_) @variable) @definition
(macro_definition name: (_) @macro) @definition
(mod_item name: (_) @module body: (_)) @definition
(impl_item type: (_) @scope) @definition

; Items are often wrapped in a macro, such as `cfg_if! { ... }`.
(source_file (macro_invocation (token_tree "{") @embedded))
(declaration_list (macro_invocation (token_tree "{") @embedded))

(use_declaration argument: (_) @import)
(extern_crate_declaration name: (_) @import)
(mod_item !body) @import
(attribute (identifier) @_name value: (string_literal) @import (#eq? @_name "path"))

(attribute_item) @decorator

(impl_item trait: (_) @base)
(trait_item bounds: (_ [(type_identifier) (scoped_type_identifier) (generic_type)] @base))
