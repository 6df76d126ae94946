"""What an audit stores, as typed records, and the statistics over them."""
