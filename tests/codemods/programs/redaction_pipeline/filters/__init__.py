from filters.files import drop_large_files
from filters.text import mask_digits

PIPELINE = (mask_digits, drop_large_files)
