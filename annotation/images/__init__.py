"""A project's images: adding, flagging, erasing, their rights, and who may see them."""
