; options: whole-names

(Decl (FnProto function: (_) @function) (Block)? @body) @definition
(Decl
  (VarDecl
    variable_type_function: (_) @enum
    (ErrorUnionExpr (SuffixExpr [(ContainerDecl (ContainerDeclType . "enum")) (ErrorSetDecl)])))) @definition
(Decl
  (VarDecl variable_type_function: (_) @struct (ErrorUnionExpr (SuffixExpr (ContainerDecl))))) @definition

; A type that a function or a test defines.
(Block
  (_ (VarDecl variable_type_function: (_) @struct (ErrorUnionExpr (SuffixExpr (ContainerDecl))))) @definition)

; Other than those that only name an import, or a part of one.
((Decl (VarDecl "const" variable_type_function: (_) @constant)) @definition
  (#not-match? @definition "=\\s*(@import\\(|@This\\(|std\\.[\\w.]+;)"))
(Decl (VarDecl "var" variable_type_function: (_) @variable)) @definition
(ContainerField field_member: (_) @property) @definition
(ContainerDecl
  (ContainerDeclType . "enum")
  (ContainerField . (ErrorUnionExpr (SuffixExpr . (IDENTIFIER) @constant .))) @definition)
(TestDecl (STRINGLITERALSINGLE) @function (Block) @body) @definition

("pub" . (Decl [(FnProto function: (_) @export) (VarDecl variable_type_function: (_) @export)]))

(SuffixExpr
  (BUILTINIDENTIFIER) @_function
  (FnCallArguments (ErrorUnionExpr (SuffixExpr (STRINGLITERALSINGLE) @import)))
  (#eq? @_function "@import"))
