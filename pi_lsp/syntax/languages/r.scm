; exported: .
; options: whole-names

(binary_operator
  lhs: [(identifier) (string)] @function
  operator: ["<-" "<<-" "="]
  rhs: (function_definition body: (_) @body)) @definition
(binary_operator
  lhs: (identifier) @class
  operator: ["<-" "="]
  rhs: (call function: (_) @_function)
  (#match? @_function "(^|:)(R6Class|setRefClass|setClass|new_class|ggproto)$")) @definition
(call
  function: (identifier) @_function
  arguments: (arguments . (argument value: (string) @function))
  (#any-of? @_function "setGeneric" "setMethod")) @definition
(program
  (call
    function: (identifier) @_function
    arguments: (arguments . (argument value: (string) @class))
    (#eq? @_function "setClass")) @definition)
(call
  function: (identifier) @_function
  arguments: (arguments
    (argument name: (identifier) @function value: (function_definition body: (_) @body)) @definition)
  (#any-of? @_function "list" "ggproto"))
(program (binary_operator lhs: (identifier) @variable operator: ["<-" "="]) @definition)

(call
  function: (identifier) @_function
  arguments: (arguments . (argument value: [(string) (identifier)] @import))
  (#any-of? @_function "source" "library" "require"))

(argument name: (identifier) @_name value: (identifier) @base (#eq? @_name "inherit"))
