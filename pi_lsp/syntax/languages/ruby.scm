; exported: .

(class name: (_) @class) @definition
(module name: (_) @module) @definition
(method name: (_) @method) @definition
(singleton_method name: (_) @method) @definition
(alias name: (_) @method) @definition
(assignment left: (constant) @constant) @definition
(call
  method: (identifier) @_macro
  arguments: (argument_list (simple_symbol) @property)
  (#any-of? @_macro "attr_reader" "attr_writer" "attr_accessor")) @definition
(call
  method: (identifier) @_macro
  arguments: (argument_list . (simple_symbol) @method)
  (#any-of? @_macro "define_method" "alias_method" "scope")) @definition

(call
  method: (identifier) @_function
  arguments: (argument_list (string . (string_content) @import .))
  (#any-of? @_function "require" "autoload" "load"))
(call
  method: (identifier) @_function
  arguments: (argument_list (string))
  (#eq? @_function "require_relative")) @import

(superclass (_) @base)
(call
  !receiver
  method: (identifier) @_function
  arguments: (argument_list [(constant) (scope_resolution)] @base)
  (#any-of? @_function "include" "prepend"))
