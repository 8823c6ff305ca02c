"""The 3D U-Net, the FCN family, the model file and the device."""
