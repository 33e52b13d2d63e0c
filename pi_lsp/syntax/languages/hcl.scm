; exported: .

(block
  . (identifier) @_block . (string_lit (template_literal) @variable)
  (#eq? @_block "variable") (#set! container "var")) @definition
(block
  . (identifier) @container . (string_lit (template_literal) @module)
  (#eq? @container "module")) @definition
(block
  . (identifier) @container . (string_lit (template_literal) @property)
  (#eq? @container "output")) @definition
(config_file
  (body
    [(block
       . (identifier)
       . (string_lit (template_literal) @container)
       . (string_lit (template_literal) @struct))
     (block . (identifier) @container . (string_lit (template_literal) @struct) . (block_start))]
    @definition))
(block
  . (identifier) @_block
  (body (attribute . (identifier) @property) @definition)
  (#eq? @_block "locals") (#set! container "local"))

(config_file
  (body (block (body (attribute . (identifier) @_name (_) @docstring (#eq? @_name "description"))))))

(attribute
  . (identifier) @_name
  (expression (literal_value (string_lit (template_literal) @import)))
  (#eq? @_name "source"))
