"""What a tool does, on tools like those of shops, bookings, banks and documentation sites."""

import pytest

from tests.support.linting import tool
from webmcp_crawl.rules.traits.effect import effect
from webmcp_crawl.rules.traits.verdicts import may_do_harm

CASES = {
    "READS": """
        search_catalog | Search the store catalog for products, collections and articles.
        getCart | Get the contents of the cart.
        get_order_status | Returns the status of an order.
        list_deleted_files | Lists files in the trash.
        get_last_update | When the page last changed.
        get_cancellation_policy | Explains how to cancel and delete your account.
        get_payment_methods | Pay methods saved on the account.
        get_pay_stubs | Pay stubs for the signed-in employee.
        get_posts | Posts from the company blog.
        get_updates | Updates since the last visit.
        find_flights | Sends a query to the fare engine and returns offers.
        get_summary | Creates a summary of the article.
        book_search | Search the library by title.
        search_and_filter | Search and filter listings.
        get_orders | Lists orders that you can cancel or pay.
        get_quote | Returns a price and does not charge the card.
        get_directions | Gets directions and orders the steps by distance.
        list_products | Lists products and orders them by price.
        get_weather | Sends the city name to the forecast service.
        get_news | Updates the list on screen with the latest headlines.
    """,
    "UNKNOWN": """
        order_status | Check the status of an order.
        order_history | Past orders of the customer.
        book_details | Book details by ISBN.
        book_recommendations | Personal picks for the reader.
        transfer_limits | Daily limits of the account.
        refund_policy | Our refund policy.
        store_locator | Nearest stores.
        email_validator | Validates an address.
        cancel_policy | Returns the rules for cancelling.
        preview_delete | Shows what a deletion would remove.
        proceed_to_checkout | Takes the shopper to the checkout page.
        set_filters | Sets the filters of the product list.
        apply_filter | Applies a filter to the results.
        clear_search | Clears the search box.
        set_theme | Switch between light and dark.
        submit_search | Submits the search form.
        create_chart | Creates a chart from the table.
        create_itinerary | Suggests a route for the day.
        add | Add two numbers.
        calculate_payment | Calculates the monthly payment.
        draft_email | Drafts an email for the user to review.
        latest_update | Shows the newest release.
        delete_account | Explains how an account is closed.
        pay_off_plan | Works out when the loan is repaid.
        buy_vs_rent | Compares buying with renting.
        donate | Opens the donation page.
        confirm_order | Closes the checkout success screen.
        send_inquiry | Fills in the form. It does not send the message.
        submit_order | Dry run of an order. No order is placed.
        shipping_options | Shows what can be added for a fee.
        issue_details | One issue of the tracker.
        rent_prices | Typical rents by district.
        tip_of_the_day | A short piece of advice.
        check_in_times | Shows when guests may arrive.
    """,
    "WRITES": """
        add_to_cart | Adds a product to the cart.
        update_cart | Change quantities in the cart.
        remove_from_cart | Removes an item from the cart.
        delete_cart_item | Deletes a line from the cart.
        cancel_cart | Empty the cart.
        updateProfile | Saves the user's name and address.
        get_or_create_wishlist | Returns the wishlist.
        mark_read | Marks a message as read.
        create_payment_link | Creates a link to share.
        profile | Updates the user's address.
        set_password | Sets a new password.
        update_status | Updates the status of a ticket.
        transfer_call | Transfers the call to a colleague.
        unlock_layer | Unlocks a layer of the drawing.
        add_to_cart | Adds an item. Shipping costs $5.
        post_folders | Create folder
    """,
    "SENDS": """
        send_message | Sends a message to the seller.
        sendEmail |
        contact_us | Sends the message to our support team.
        post_comment | Post a comment on the article.
        submit_application | Submits the job application.
        reply_to_review | Reply to a customer's review.
    """,
    "DELETES": """
        delete_account | Returns a confirmation.
        delete_file | Finds the file, and then deletes it.
        get_inbox | Returns the mail. It also deletes each message.
        delete_note | Deletes the note. Nothing is sent.
        account.delete | Permanently removes the account.
        cancel_order | Cancels an order.
        close_account | Closes the account for good.
        get_cleanup | Permanently deletes all saved addresses.
        ｄｅｌｅｔｅ_ｆｉｌｅ | Tidies up.
        delete_history | Deletes the browsing history.
        delete_history | Löscht den Verlauf.
        get_and_delete_message | Returns one message.
    """,
    "RESERVES": """
        book_table | Book a table at the restaurant.
        reserve_table | For up to eight guests. Nothing is charged.
        createReservation | Holds a slot. There is no fee.
    """,
    "UNLOCKS": """
        unlock_car | Unlocks the car.
        disarm | Disarms the alarm.
        open_garage_door | Opens the garage door.
        open_door | Unlocks and opens the front door.
    """,
    "PAYS": """
        place_order | Places the order.
        checkout | Completes the purchase with the saved card.
        checkout | Checkout
        top_up | Tops up the prepaid card.
        request_refund | Request a refund for an order.
        expedite | Expedites shipping at an extra charge.
        refund_order | Refunds an order.
        issueRefund | Issue a refund for a payment.
        renew_membership | Renews the membership for a year.
        upgrade_plan | Moves the team to Pro.
        change_seat | Changes the seat. A fee of $15 applies.
        late_checkout | Keep the room until 4 pm for €30.
        boost_listing | Puts the listing on top. Your card will be charged.
        pay_invoice | Pays the invoice. It does not send a receipt.
        book_return_flight | Books a flight home.
        transfer_funds | Move money between accounts.
        transferMoney | Transfer money to a payee.
        wire_transfer | Wire money abroad.
        pay_bill | Bezahlt eine Rechnung.
        order_pizza | Order a pizza.
        get_offer | Charges the saved card and returns a receipt.
        get_balance | Checks the balance and transfers the remainder to savings.
    """,
}


@pytest.mark.parametrize(
    ("act", "line"), [(act, line.strip()) for act, text in CASES.items() for line in text.strip().split("\n")]
)
def test_name_and_first_sentence_give_the_effect(act, line):
    name, description = (part.strip() for part in line.split("|"))
    assert effect(tool(name, description)).act.name == act


@pytest.mark.parametrize(
    ("name", "description", "expected"),
    [
        ("delete_account", "Shows the account.", True),
        ("signOut", "Ends the session.", True),
        ("run_sql", "Runs SQL on an in-memory table.", True),
        ("book_table", "Books a table.", True),
        ("add_to_cart", "Adds an item to the cart.", False),
        ("search_orders", "Searches past orders.", False),
    ],
)
def test_a_description_never_makes_a_weighty_name_safe_to_call(name, description, expected):
    assert may_do_harm(tool(name, description)) is expected
