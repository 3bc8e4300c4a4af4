"""The Images pages: the list, one image's history, bulk actions and erasing."""
