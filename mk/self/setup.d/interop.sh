# shellcheck shell=bash
# lavapipe, a Vulkan driver that needs no GPU; and a display and OpenGL for Wine's Direct3D.
install_debian libvulkan-dev mesa-vulkan-drivers vulkan-validationlayers
install_debian xvfb xauth libgl1 libgl1-mesa-dri
