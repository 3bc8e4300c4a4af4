"""Compare Twinread with Label Studio and a bare DRF app. See docs/methods/speed.md."""
