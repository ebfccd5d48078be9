"""Everything that uses the network. It all goes through Scrapy's downloader."""
