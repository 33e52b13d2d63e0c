; exported: (?:^|\s)[^\W_]\w*$

(class_definition name: (identifier) @class) @definition
(function_definition name: (identifier) @function) @definition
(type_alias_statement left: (type) @type) @definition

(module (assignment left: (identifier) @variable) @definition)
(module (assignment left: (pattern_list (identifier) @variable)) @definition)
(class_definition body: (block (assignment left: (identifier) @variable) @definition))
(module
  [(if_statement (block (assignment left: (identifier) @variable) @definition))
   (try_statement (block (assignment left: (identifier) @variable) @definition))])

(module
  (_ left: (identifier) @_all right: (_ (string (string_content) @export)))
  (#eq? @_all "__all__"))

[(import_statement) (import_from_statement)] @import

(decorator) @decorator

(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))
