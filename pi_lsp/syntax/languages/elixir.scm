; exported: ^def(?!p\b|macrop\b|guardp\b)

(call target: (_) @_keyword (arguments . (alias) @module) (#eq? @_keyword "defmodule")) @definition
(call target: (_) @_keyword (arguments . (alias) @interface) (#eq? @_keyword "defprotocol")) @definition
(call
  target: (_) @_keyword
  (arguments (keywords (pair value: (alias) @scope)))
  (#eq? @_keyword "defimpl")) @definition
(call
  target: (identifier) @_keyword
  (arguments .
    [(identifier) @function
     (call target: (identifier) @function)
     (binary_operator left: [(identifier) @function (call target: (identifier) @function)] "when")])
  (#any-of? @_keyword "def" "defp" "defdelegate" "defn" "defnp")
  (#not-eq? @function "unquote")) @definition
(call
  target: (identifier) @_keyword
  (arguments .
    [(identifier) @macro
     (call target: (identifier) @macro)
     (binary_operator left: [(identifier) @macro (call target: (identifier) @macro)] "when")])
  (#any-of? @_keyword "defmacro" "defmacrop" "defguard" "defguardp")
  (#not-eq? @macro "unquote")) @definition
(unary_operator "@"
  (call
    target: (_) @_attribute
    (arguments (binary_operator left: [(identifier) @type (call target: (_) @type)] "::")))
  (#any-of? @_attribute "type" "typep" "opaque")) @definition
(unary_operator "@"
  (call
    target: (_) @_attribute
    (arguments
      [(binary_operator left: (call target: (_) @declaration))
       (binary_operator left: (binary_operator left: (call target: (_) @declaration)))]))
  (#any-of? @_attribute "callback" "macrocallback")) @definition
(unary_operator "@"
  (call target: (identifier) @constant (arguments))
  (#not-match? @constant "^((module|type|short)?doc|spec|typep?|opaque|(macro|optional_)?callbacks?|impl|behaviour|derive|deprecated|compile|dialyzer|enforce_keys|(before|after)_compile|(module|describe)?tag|external_resource)$")) @definition

((unary_operator "@" (call target: (_) @_attribute)) @decorator
  (#any-of? @_attribute "spec" "impl" "deprecated"))
((unary_operator "@" (call target: (_) @_attribute)) @doc (#any-of? @_attribute "doc" "typedoc"))
(unary_operator "@"
  (call target: (_) @_attribute (arguments [(string) (sigil)] @docstring))
  (#eq? @_attribute "moduledoc"))

(call
  target: (_) @_keyword
  (arguments . [(alias) (dot)] @import)
  (#any-of? @_keyword "alias" "import" "use" "require"))

(call target: (_) @_keyword (arguments . (alias) @base) (#any-of? @_keyword "defimpl" "behaviour"))
