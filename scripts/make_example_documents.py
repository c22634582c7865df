"""Writes the PDF, Word and PowerPoint files of examples/shop_docs and examples/contracts.

The same libraries give the same bytes each time. The other files in those folders are edited directly.
"""

import io
import zipfile
from datetime import datetime
from pathlib import Path

import docx
import pptx
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate

EXAMPLES = Path(__file__).parents[1] / "examples"
SHOP = "Larkfield Coffee Supply"

# A text is its title and then its paragraphs. "# " marks a heading, and "---" a new page.
POLICY_2024 = """Refund Policy 2024

This policy covers trade orders placed with Larkfield Coffee Supply from 1 January 2024.

# Sending goods back

You may return goods within 30 days of the order date, whether they arrived damaged or late, were not
what you ordered, or you have simply changed your mind. If you have changed your mind, coffee and tea must
still be sealed, and equipment must be in its box.

Write to returns@example.com with your order number, and we will book a collection at our expense. You need
not send back the whole order.

---

# Your refund

We refund the full price of every item that we accept back. There is no restocking fee.

Finance pays refunds within 10 working days of the goods reaching us, to the account from which the order
was paid.

# Later faults

A machine or grinder that develops a fault after the return period is repaired under its maker's warranty.
"""

POLICY_2025 = """Refund Policy 2025

This policy took effect on 1 January 2025 and replaces the policy of 2024. Orders placed before that day
keep the old terms.

# Sending goods back

If you have changed your mind, you now have 14 days from the order date to return the goods, sealed or in
their box. Goods that arrived damaged or late, or were not what you ordered, can still be returned within
30 days.

Write to returns@example.com with your order number, and we will book a collection at our expense.

# Your refund

We refund the full price of every item that we accept back. Where you have changed your mind, we charge a
restocking fee of 15% of that price. The fee is billed separately and is never taken out of the refund.

Finance pays refunds within 5 working days of the goods reaching us.
"""

COFFEE_CONTRACT = """Coffee Supply Agreement

This agreement was made on 12 February 2024 between Highmoor Roasters Ltd (the Roaster) and Larkfield Coffee
Supply (the Buyer).

# 1. Supply

The Roaster shall supply its house blend, single origin and decaffeinated coffees in 1 kg bags, each
dispatched no later than 7 days after roasting.

# 2. Payment

The Buyer shall pay each invoice within 30 days of its date.

# 3. Term

This agreement commences on 1 March 2024. It renews on 1 March 2027 for a further twelve months, unless
either party has given the other 90 days' notice in writing.
"""

PACKAGING_CONTRACT = """Terms for the Supply of Packaging

Customer: Larkfield Coffee Supply. Supplier: Oakhollow Packaging Co. Accepted by both on 20 August 2025.

# What is supplied

Oakhollow will print and hold cartons and paper tape for the customer, and deliver them within 10 working
days of a call-off. Misprinted stock must be reported within 5 days of delivery.

# Price

Accounts are settled 21 days after the end of the month. Prices are fixed until 28 February 2027.

# Duration

These terms come up for renewal on 1 September 2027, when the two sides will meet to agree the next year's
volumes.
"""

EQUIPMENT_CONTRACT = """Equipment Distribution Agreement

Brassline Machines GmbH ("Brassline") appoints Larkfield Coffee Supply ("the Distributor") to resell its
espresso machines, filter brewers and grinders. Signed on 3 June 2024.

# Orders and warranty

Invoices fall due 45 days after shipment. Brassline warrants each machine for 24 months from its sale to the
Distributor's customer.

# Length of the appointment

The appointment is extended automatically for two years on 1 July 2027. A party that does not wish it to be
extended must tell the other by registered letter at least six months beforehand.
"""

BRIEFING = {
    "Returns in 2025": ["Briefing for account managers, January 2025"],
    "What to tell customers": [
        "Two weeks to change their mind, and a restocking fee if they do",
        "No fee when the mistake is ours or the carrier's",
        "Refunds arrive in half the time",
    ],
    "Where returns go": [
        "Tern Couriers takes what it collects to our Midhurst warehouse",
        "Greyfell Freight takes what it collects to our Northwick depot",
    ],
    "Next steps": [
        "Call every hotel account before the end of February",
        "Finance will review the policy in March 2026",
    ],
}
BRIEFING_NOTE = "Only the head of Finance can waive the restocking fee. Do not promise it on the phone."


def paragraphs_of(text: str) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]


def write_pdf(name: str, text: str) -> None:
    title, *paragraphs = paragraphs_of(text)
    styles = getSampleStyleSheet()
    story = [Paragraph(title, styles["Title"])]
    for paragraph in paragraphs:
        style = styles["Heading2" if paragraph.startswith("# ") else "BodyText"]
        story.append(PageBreak() if paragraph == "---" else Paragraph(paragraph.removeprefix("# "), style))
    SimpleDocTemplate(str(EXAMPLES / name), title=title, author=SHOP, invariant=True).build(story)


def write_word(name: str, text: str, made: datetime) -> None:
    title, *paragraphs = paragraphs_of(text)
    document = docx.Document()
    document.add_heading(title, 0)
    for paragraph in paragraphs:
        document.add_paragraph(paragraph.removeprefix("# "), "Heading 1" if paragraph[0] == "#" else None)
    for style in list(document.styles):
        if style.name not in ("Normal", "Title", "Title Char", "Heading 1", "Heading 1 Char"):
            style.delete()
    document.styles.latent_styles.element.clear()
    save_office(document, name, title, made)


def write_slides(name: str, slides: dict[str, list[str]], note: str, made: datetime) -> None:
    deck = pptx.Presentation()
    for number, (title, lines) in enumerate(slides.items()):
        slide = deck.slides.add_slide(deck.slide_layouts[min(number, 1)])
        slide.shapes.title.text = title
        slide.placeholders[1].text = "\n".join(lines)
    deck.slides[1].notes_slide.notes_text_frame.text = note
    for layout in list(deck.slide_layouts)[2:]:
        deck.slide_layouts.remove(layout)
    save_office(deck, name, next(iter(slides)), made)


def save_office(document, name: str, title: str, made: datetime) -> None:
    """Leaves out the template's spare parts, and the clock's time."""
    properties = document.core_properties
    properties.title, properties.author, properties.last_modified_by = title, SHOP, SHOP
    properties.created, properties.modified, properties.comments = made, made, ""
    package = document.part.package
    for links in (document.part.rels, getattr(package, "rels", None) or package._rels):
        for key, link in list(links.items()):
            if link.reltype.endswith(("thumbnail", "stylesWithEffects", "printerSettings", "customXml")):
                links.pop(key)
    document.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(EXAMPLES / name, "w") as target:
        for part in source.namelist():
            member = zipfile.ZipInfo(part)
            member.create_system = 0
            target.writestr(member, source.read(part), zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    write_pdf("shop_docs/refund_policy_2024.pdf", POLICY_2024)
    write_word("shop_docs/refund_policy_2025.docx", POLICY_2025, datetime(2025, 1, 1))
    write_slides("shop_docs/returns_briefing.pptx", BRIEFING, BRIEFING_NOTE, datetime(2025, 1, 6))
    write_pdf("contracts/coffee_supply.pdf", COFFEE_CONTRACT)
    write_pdf("contracts/packaging.pdf", PACKAGING_CONTRACT)
    write_word("contracts/equipment.docx", EQUIPMENT_CONTRACT, datetime(2024, 6, 3))
