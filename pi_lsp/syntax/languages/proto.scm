; exported: .

(message (message_name) @struct (message_body) @body) @definition
(enum (enum_name) @enum (enum_body) @body) @definition
(enum_field . (identifier) @constant) @definition
(service (service_name) @interface) @definition
(rpc (rpc_name) @method) @definition
(field (identifier) @property) @definition
(map_field (identifier) @property) @definition
(oneof_field (identifier) @property) @definition

(import path: (_) @import)
