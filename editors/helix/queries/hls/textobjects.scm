(algorithm body: (_) @class.inside) @class.around
(schedule body: (_) @class.inside) @class.around

(func [body: (_) value: (_)] @function.inside) @function.around
(function [body: (_) value: (_)] @function.inside) @function.around
(lambda value: (_) @function.inside) @function.around

(ports ((_) @parameter.inside . ","? @parameter.around) @parameter.around)
(parameters ((_) @parameter.inside . ","? @parameter.around) @parameter.around)
(variables ((_) @parameter.inside . ","? @parameter.around) @parameter.around)
(arguments ((_) @parameter.inside . ","? @parameter.around) @parameter.around)

[(line_comment) (doc_comment) (block_comment)] @comment.inside
[(line_comment)+ (doc_comment)+ (block_comment)] @comment.around
