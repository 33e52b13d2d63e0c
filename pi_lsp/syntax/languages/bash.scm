; exported: .

(function_definition name: (_) @function) @definition
(program (variable_assignment name: (variable_name) @variable) @definition)
(program (declaration_command (variable_assignment name: (variable_name) @variable) @definition))

(command name: (command_name) @_command . argument: (_) @import (#any-of? @_command "source" "."))
