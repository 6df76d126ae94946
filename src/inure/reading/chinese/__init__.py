"""The reader's arcs for Chinese, where any character may be a disguise and no space parts words."""

from inure.reading.chinese.reader import ChineseReader, edit_kind

__all__ = ["ChineseReader", "edit_kind"]
