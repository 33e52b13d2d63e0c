; exported: .
; options: whole-names merged-clauses indented

(declarations
  [(signature name: (_) @function)
   (signature names: (_ name: (_) @function))
   (function name: (_) @function)
   (function . (infix operator: (operator) @function))
   (bind name: (_) @variable)] @definition)
(class_declarations
  [(signature name: (_) @method)
   (signature names: (_ name: (_) @method))
   (function name: (_) @method)
   (bind name: (_) @method)] @definition)
(instance_declarations [(function name: (_) @method) (bind name: (_) @method)] @definition)
(foreign_import (signature name: (_) @function)) @definition

(data_type name: (_) @struct) @definition
(newtype name: (_) @struct) @definition
(type_synomym name: (_) @type) @definition
(type_family name: (_) @type) @definition
(class name: (_) @trait) @definition
(instance
  patterns: (_ . [(name) @scope (parens [(name) @scope (apply constructor: (name) @scope)])])) @definition
(data_constructor constructor: (_ name: (constructor) @constant)) @definition
(newtype_constructor name: (constructor) @constant) @definition
(gadt_constructor name: (constructor) @constant) @definition
(field name: (field_name) @property) @definition
(pattern_synonym (equation synonym: [(constructor) @constant (apply (constructor) @constant)])) @definition

(exports (export . [(variable) (name) (prefix_id)] @export))

(import module: (_) @import)

(instance name: (_) @base)
