"""Training the garment detector on COCO boxes, and measuring it."""
