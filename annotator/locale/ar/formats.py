# Journals print statistics with a decimal point, and SVG and form values need one too.
DECIMAL_SEPARATOR = "."
THOUSAND_SEPARATOR = ","
DATE_FORMAT = "j F Y"
DATETIME_FORMAT = "j F Y، H:i"
