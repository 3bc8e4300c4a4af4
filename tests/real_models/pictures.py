from io import BytesIO

from PIL import Image, ImageDraw


def sign(word, size=(512, 384)):
    """Return a PNG of one large word, white on red."""
    image, file = Image.new("RGB", size, "red"), BytesIO()
    middle = size[0] / 2, size[1] / 2
    ImageDraw.Draw(image).text(middle, word, "white", anchor="mm", font_size=size[0] / 4.5)
    image.save(file, "PNG")
    return file.getvalue()
