"""Compile a small site's templates with Jinja2, and render its pages many times."""

import zlib

from jinja2 import DictLoader, Environment

TEMPLATES = {
    "base": "<title>{% block title %}{% endblock %}</title><main>{% block body %}{% endblock %}</main>",
    "cells": "{% macro cell(value, kind='plain') %}<td class='{{ kind }}'>{{ value }}</td>{% endmacro %}",
    "page": """{% extends 'base' %}{% from 'cells' import cell %}
{% block title %}{{ shop | title }}{% endblock %}
{% block body %}<table>{% for item in items | sort(attribute='price') if item.stock %}
<tr class="{{ loop.cycle('odd', 'even') }}">{{ cell(loop.index) }}{{ cell(item.name | upper) }}
{{ cell('%.2f' | format(item.price), kind='money') }}{{ cell(item.tags | join(', ')) }}</tr>
{% endfor %}</table>{% endblock %}""",
}

environment = Environment(loader=DictLoader(TEMPLATES), autoescape=True)
items = [
    {"name": f"part <{n}>", "price": n * 37 % 101 / 4, "stock": n % 5, "tags": ["new", "a & b", str(n)]}
    for n in range(200)
]
check = 0
for number in range(200):
    check = zlib.crc32(environment.get_template("page").render(shop=f"shop {number}", items=items).encode(), check)
print(check)
