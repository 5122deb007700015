"""What each way of reducing a leak costs and gains."""
