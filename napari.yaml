name: photonwise
display_name: photonwise
