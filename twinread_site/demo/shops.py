"""The texts on the signs of the demo's invented shops, and their misspellings."""

from typing import NamedTuple


class Shop(NamedTuple):
    slug: str
    name: str
    slogan: str
    notice: str
    wares: tuple[str, ...]


SHOPS = {
    "en": [
        Shop(
            "bakery",
            "Corner Bakery",
            "Fresh bread every morning",
            "Welcome",
            ("Butter croissant", "Raspberry tart", "Cinnamon roll"),
        ),
        Shop(
            "cafe",
            "Harbour Coffee",
            "Breakfast served until noon",
            "Open daily",
            ("Cappuccino", "Hot chocolate", "Toasted sandwich"),
        ),
        Shop(
            "florist",
            "Meadow Florist",
            "A flower for every occasion",
            "Please enter",
            ("Wedding bouquets", "Seasonal wreaths", "Garden roses"),
        ),
        Shop(
            "books",
            "Lantern Books",
            "Stories to read together",
            "Quiet please",
            ("Dictionaries", "Poetry evenings", "Wall calendars"),
        ),
        Shop(
            "diner",
            "River Restaurant",
            "Try our homemade dessert",
            "Book a table",
            ("Grilled steak", "Tomato soup", "Caesar salad"),
        ),
        Shop(
            "grocer",
            "Village Grocery",
            "Vegetables from local fields",
            "Open today",
            ("Broccoli", "Sweet potatoes", "Ripe avocados"),
        ),
        Shop(
            "cycles",
            "Summit Bicycles",
            "Repairs with a guarantee",
            "Ring the bell",
            ("New brake pads", "Accessories", "Weekend hire"),
        ),
        Shop(
            "paper",
            "Fine Stationery",
            "Everything for your desk",
            "Back in five",
            ("Envelopes", "Fountain pens", "Notebooks"),
        ),
    ],
    "zh": [
        Shop(
            "noodles",
            "老街面馆",
            "欢迎光临本店",
            "营业中",
            ("红烧牛肉面", "糖醋排骨", "番茄鸡蛋面"),
        ),
        Shop("tea", "青山茶舍", "周末新茶上市", "请进", ("茉莉花茶", "蜂蜜柚子茶", "桂花乌龙")),
        Shop(
            "fruit",
            "四季鲜果",
            "新鲜水果每日送达",
            "欢迎选购",
            ("海南菠萝", "奶油草莓", "冰糖橙子"),
        ),
        Shop(
            "dumplings",
            "家常饺子馆",
            "手工现包免费停车",
            "请排队",
            ("韭菜水饺", "鲜肉馄饨", "麻辣豆腐"),
        ),
        Shop(
            "repairs",
            "便民修理铺",
            "家具安装上门服务",
            "请按门铃",
            ("自行车补胎", "零件更换", "配钥匙"),
        ),
    ],
}


def _misspellings(by_type: dict[str, str]) -> dict[str, tuple[str, str]]:
    return {
        correct: (wrong, error_type)
        for error_type, pairs in by_type.items()
        for correct, wrong in (pair.split(">") for pair in pairs.split(", "))
    }


MISSPELLINGS = _misspellings(
    {
        "letter-omission": "Restaurant>Resturant, Raspberry>Rasberry, Cappuccino>Capuccino, "
        "Broccoli>Brocoli, Accessories>Accesories, Coffee>Coffe, Bakery>Bakry",
        "letter-insertion": "until>untill, occasion>occassion, Tomato>Tomatoe, "
        "Welcome>Wellcome, Cinnamon>Cinnammon, Envelopes>Envellopes",
        "letter-substitution": "calendars>calenders, Grocery>Grosery, Bicycles>Bycycles, "
        "Dictionaries>Dictioneries, Vegetables>Vegatables, Florist>Florest",
        "letter-transposition": "fields>feilds, Caesar>Ceasar, guarantee>gaurantee, "
        "Lantern>Lantren, Fountain>Fuontain, bouquets>boquuets",
        "split-word": "together>to gether, Breakfast>Break fast, Notebooks>Note books, "
        "Weekend>Week end, Everything>Every thing",
        "word-confusion": "flower>flour, dessert>desert, steak>stake, brake>break, "
        "Stationery>Stationary, bread>bred, Quiet>Quite",
        "phonetic": "醋>处, 蛋>旦, 停>廷, 具>俱, 零>另, 街>阶",
        "graphic": "末>未, 茶>荼, 季>李, 免>兔, 手>毛",
        "phonetic-graphic": "请>清, 菠>波, 饺>绞, 蜜>密, 莓>梅, 安>按",
    }
)
"""For a word or a Chinese character: a wrong spelling, and that error's ReViCo type."""
