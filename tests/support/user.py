"""What a test does with a screen, whether BOB runs on a terminal or in process."""


class User:
    """Needs `text`, `press`, `until`, `find` and `approval_is_armed`."""

    def see(self, *texts):
        self.until(lambda: all(text in self.text for text in texts))

    def see_no(self, text):
        self.until(lambda: text not in self.text)

    def click(self, text):
        column, row = self.find(text)
        self.press(*(f"\x1b[<0;{column + 1};{row + 1}{end}" for end in "Mm"))

    def await_approval(self, heading):
        """Its keys turn bold once they count."""
        self.until(lambda: f"? {heading}" in self.text and self.approval_is_armed())

    def await_key(self, hint):
        self.until(lambda: self.approval_is_armed(hint))
