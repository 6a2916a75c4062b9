hlsc_layer(format USES syntax)
