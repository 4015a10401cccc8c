name: photonwise
display_name: photonwise
contributions:
  commands:
    - id: photonwise.simulate
      title: Simulate a blurred, photon-limited image
      python_name: photonwise.gui.simulate:SimulateWidget
    - id: photonwise.restore
      title: Restore an image
      python_name: photonwise.gui.restore.widget:RestoreWidget
    - id: photonwise.train
      title: Train a method on a folder
      python_name: photonwise.gui.train.widget:TrainWidget
    - id: photonwise.compare
      title: Compare methods
      python_name: photonwise.gui.compare.widget:CompareWidget
    - id: photonwise.psf
      title: Make a PSF
      python_name: photonwise.gui.psf_widget:PsfWidget
    - id: photonwise.filaments_degraded
      title: Filaments, degraded
      python_name: photonwise.gui.samples:filaments_degraded
    - id: photonwise.cells_degraded
      title: Cells in colour, degraded
      python_name: photonwise.gui.samples:cells_degraded
    - id: photonwise.chart_degraded
      title: Test chart, degraded
      python_name: photonwise.gui.samples:chart_degraded
    - id: photonwise.nucleus_degraded
      title: Nucleus in 3-D, degraded
      python_name: photonwise.gui.samples:nucleus_degraded
    - id: photonwise.filaments
      title: Filaments
      python_name: photonwise.gui.samples:filaments
    - id: photonwise.cells
      title: Cells in colour
      python_name: photonwise.gui.samples:cells
    - id: photonwise.chart
      title: Test chart
      python_name: photonwise.gui.samples:chart
    - id: photonwise.nucleus
      title: Nucleus in 3-D
      python_name: photonwise.gui.samples:nucleus
    - id: photonwise.camera
      title: Camera (scikit-image)
      python_name: photonwise.gui.samples:camera
    - id: photonwise.cell
      title: Cell (scikit-image)
      python_name: photonwise.gui.samples:cell
    - id: photonwise.read
      title: Open with axes, voxel size and optics
      python_name: photonwise.gui.reader:get_reader
    - id: photonwise.write
      title: Save as OME-TIFF or OME-Zarr
      python_name: photonwise.gui.writer:write_layers
  readers:
    - command: photonwise.read
      accepts_directories: true
      filename_patterns:
        ["*.tif", "*.tiff", "*.btf", "*.tf2", "*.tf8", "*.lsm", "*.stk", "*.png", "*.jpg", "*.jpeg",
         "*.zarr", "*.czi", "*.nd2", "*.lif"]
  writers:
    - command: photonwise.write
      display_name: OME-TIFF or OME-Zarr
      layer_types: ["image+"]
      filename_extensions: [".ome.tif", ".ome.zarr"]
  widgets:
    - command: photonwise.simulate
      display_name: Simulate
      tabify: true
    - command: photonwise.restore
      display_name: Restore
      tabify: true
    - command: photonwise.compare
      display_name: Compare
      tabify: true
    - command: photonwise.psf
      display_name: PSF
      tabify: true
    - command: photonwise.train
      display_name: Train
      tabify: true
  sample_data:
    - command: photonwise.filaments_degraded
      key: filaments_degraded
      display_name: Filaments, degraded
    - command: photonwise.cells_degraded
      key: cells_degraded
      display_name: Cells in colour, degraded
    - command: photonwise.chart_degraded
      key: chart_degraded
      display_name: Test chart, degraded
    - command: photonwise.nucleus_degraded
      key: nucleus_degraded
      display_name: Nucleus in 3-D, degraded
    - command: photonwise.filaments
      key: filaments
      display_name: Filaments
    - command: photonwise.cells
      key: cells
      display_name: Cells in colour
    - command: photonwise.chart
      key: chart
      display_name: Test chart
    - command: photonwise.nucleus
      key: nucleus
      display_name: Nucleus in 3-D
    - command: photonwise.camera
      key: camera
      display_name: Camera (scikit-image)
    - command: photonwise.cell
      key: cell
      display_name: Cell (scikit-image)
