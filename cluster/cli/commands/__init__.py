"""Each command's arguments and help. They import nothing slow, so that help and `status` answer at once."""
